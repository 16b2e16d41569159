"""The interface of a source, and the readers that all sources share."""
