"""Gives `load_population` its public place beside `fit`. A lazy package can name only files of its own."""

from ..models.core.choosing_people import load_population as load_population
