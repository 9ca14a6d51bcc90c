from pcabga_adapters.estimator import BGAClassifier

__all__ = ["BGAClassifier"]
