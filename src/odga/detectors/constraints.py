"""The only import from scikit-learn's private modules: the vocabulary of `_parameter_constraints`."""

from sklearn.utils._param_validation import Interval, Options, StrOptions

__all__ = ["Interval", "Options", "StrOptions"]
