import io

from PIL import Image

TOKEN = "4242:local"
ANA, BEN, CAM = 1001, 1002, 1003
GROUP, FORUM = -500, -1000000000600


def png(width=40, height=30):
    content = io.BytesIO()
    Image.new("1", (width, height)).save(content, "PNG")
    return content.getvalue()
