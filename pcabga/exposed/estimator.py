from pcabga_adapters.estimator import BGAClassifier, BGARegressor

__all__ = ["BGAClassifier", "BGARegressor"]
