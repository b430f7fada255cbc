"""The support vector machines: the problems that each poses, and what it keeps of them."""
