"""Reconcile LLM usage logs with providers' bills."""
