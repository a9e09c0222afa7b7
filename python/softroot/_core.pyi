from typing import Any

# The compiled core takes and returns arrays and dictionaries; the typed layer is the package.
def __getattr__(name: str) -> Any: ...
