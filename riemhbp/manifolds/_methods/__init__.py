"""The methods of every manifold, by topic. Each is written once, over the few hooks that ``Storage`` declares."""
