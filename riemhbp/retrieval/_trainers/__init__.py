"""The methods of ``embed``. To add one, subclass ``interface.Trainer`` and list it in ``_parts.TRAINERS``."""
