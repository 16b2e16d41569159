"""The stages of a build, which bring what the sources hold into the archive. `exporter/build.py` has their order."""
