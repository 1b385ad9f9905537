"""The one trainer. A model takes part by supplying a `Task`."""
