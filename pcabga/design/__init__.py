"""How a study was laid out: its terms, subjects and blocks, its folds and its shuffles."""
