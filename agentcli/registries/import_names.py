"""Well-known modules whose distribution has another name, so `pip install MODULE` is wrong."""

from agentcli.project.environments.distributions import normalise

_PAIRS = """
    attr=attrs  Bio=biopython  bs4=beautifulsoup4  cairo=pycairo  corsheaders=django-cors-headers
    Crypto=pycryptodome  Cryptodome=pycryptodomex  cv2=opencv-python  dateutil=python-dateutil
    decouple=python-decouple  discord=discord.py  dns=dnspython  docx=python-docx
    dotenv=python-dotenv  faiss=faiss-cpu  fitz=pymupdf  gi=pygobject  git=gitpython
    github=pygithub  gitlab=python-gitlab  googleapiclient=google-api-python-client  grpc=grpcio
    imblearn=imbalanced-learn  jose=python-jose  jwt=pyjwt  kafka=kafka-python  ldap=python-ldap
    magic=python-magic  markdown_it=markdown-it-py  mpl_toolkits=matplotlib
    multipart=python-multipart  MySQLdb=mysqlclient  nacl=pynacl  nmap=python-nmap  OpenGL=pyopengl
    OpenSSL=pyopenssl  osgeo=gdal  paho=paho-mqtt  PIL=pillow  pkg_resources=setuptools
    pptx=python-pptx  pythoncom=pywin32  pywt=pywavelets  rest_framework=djangorestframework
    serial=pyserial  skimage=scikit-image  sklearn=scikit-learn  slugify=python-slugify
    snappy=python-snappy  socketio=python-socketio  socks=pysocks
    speech_recognition=speechrecognition  telegram=python-telegram-bot  umap=umap-learn  usb=pyusb
    websocket=websocket-client  win32api=pywin32  win32com=pywin32  wx=wxpython  Xlib=python-xlib
    yaml=pyyaml  zmq=pyzmq
"""
_DISTRIBUTIONS = {
    normalise(module): distribution
    for module, _, distribution in (pair.partition("=") for pair in _PAIRS.split())
}


def distribution_of(module: str) -> str | None:
    """Return the package to install for a well-known module, if its name differs."""
    return _DISTRIBUTIONS.get(normalise(module))
