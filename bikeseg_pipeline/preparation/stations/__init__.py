"""Which stations there are, and which of them each id in the files stands for."""

RANK = 2
