"""The scikit-learn classifier, on tables and on WordNet's glosses."""
