"""The one trainer, for any `nn.model.Model`."""
