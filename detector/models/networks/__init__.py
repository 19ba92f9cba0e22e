"""The PyTorch definitions. Nothing outside this package and the torch runner needs torch to score a file."""

import logging

# Transformers imports torchao, which trips two of torch's deprecation warnings.
logging.getLogger("torch.utils._pytree").setLevel(logging.ERROR)
