"""What every other part needs: settings, errors, HTTP, caches and text."""
