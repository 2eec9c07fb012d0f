from experiments.tables import DOCS, filled
from riemhbp._io.atomic import replacing

for file in DOCS.glob("**/*.md"):
    text = filled(file)
    with replacing(file) as stream:
        stream.write(text.encode())
