"""Speed and accuracy beside peers, measured in one run. Run them on an idle machine."""
