"""The ways out of the archive: the gate that they all pass, the mask, `publish`, the lock and the exports."""
