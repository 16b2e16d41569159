"""The session format of pi, which oh-my-pi and OpenClaw write too."""
