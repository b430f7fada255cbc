"""The models that an SVM is compared with."""
