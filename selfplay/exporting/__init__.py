"""This package writes files for other programs: networks (`networks.py`) and data sets of positions (`dataset.py`)."""
