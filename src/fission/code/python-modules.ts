import { type Conventions } from "./languages";

/** Python 3.13's `sys.stdlib_module_names`, less the private and the Windows ones. */
const STANDARD_LIBRARY = `abc antigravity argparse array ast asyncio atexit base64 bdb binascii bisect builtins bz2
  cProfile calendar cmath cmd code codecs codeop collections colorsys compileall concurrent
  configparser contextlib contextvars copy copyreg csv ctypes curses dataclasses datetime dbm
  decimal difflib dis doctest email encodings ensurepip enum errno faulthandler fcntl filecmp
  fileinput fnmatch fractions ftplib functools gc genericpath getopt getpass gettext glob
  graphlib grp gzip hashlib heapq hmac html http idlelib imaplib importlib inspect io
  ipaddress itertools json keyword linecache locale logging lzma mailbox marshal math
  mimetypes mmap modulefinder multiprocessing netrc ntpath nturl2path numbers opcode operator
  optparse os pathlib pdb pickle pickletools pkgutil platform plistlib poplib posix posixpath
  pprint profile pstats pty pwd py_compile pyclbr pydoc pydoc_data pyexpat queue quopri random
  re readline reprlib resource rlcompleter runpy sched secrets select selectors shelve shlex
  shutil signal site smtplib socket socketserver sqlite3 sre_compile sre_constants sre_parse
  ssl stat statistics string stringprep struct subprocess symtable sys sysconfig syslog
  tabnanny tarfile tempfile termios textwrap this threading time timeit tkinter token tokenize
  tomllib trace traceback tracemalloc tty turtle turtledemo types typing unicodedata unittest
  urllib uuid venv warnings wave weakref webbrowser wsgiref xml xmlrpc zipapp zipfile
  zipimport zlib zoneinfo`.split(/\s+/);

/** What the adapter leaves to the image. See src/adapters/python/libraries.py. */
export const SERVER_MODULES = ["bjoern", "gevent", "greenlet", "server", "uvicorn"];

export function isStandardModule(name: string): boolean {
  return name.startsWith("_") || STANDARD_LIBRARY.includes(name);
}

/** The package's top-level modules that never load, because Fission puts the function's folder last on `sys.path`. */
export function shadowedModules(conventions: Conventions, files: readonly string[], isAdapted: boolean): string[] {
  if (conventions.language !== "python") return [];
  const ofImage = (conventions.imageModules ?? []).filter((name) => !isAdapted || SERVER_MODULES.includes(name));
  const taken = new Set([...STANDARD_LIBRARY, ...ofImage]);
  const modules = files.flatMap((file) => /^(\w+)(?:\.py$|\/[^/]+\.py$)/.exec(file)?.[1] ?? []);
  return [...new Set(modules)].filter((module) => taken.has(module));
}
