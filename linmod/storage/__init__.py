"""Saving a fit without its rows, in a versioned JSON format."""

from linmod.storage.files import load_model, save_model
