"""Commands, queries and the live stream, in process or over a Unix socket."""
