"""The settings of the box itself: its network, its accounts, its backups, and how it is watched."""
