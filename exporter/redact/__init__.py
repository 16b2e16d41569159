"""Finds secrets and puts marks in their place, before text reaches anything but the raw copies."""
