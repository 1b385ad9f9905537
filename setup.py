"""The build entry. Metadata and tool settings are in pyproject.toml."""

from setuptools import setup

setup()
