// node python.mjs SITE ARGUMENT...: Pyodide as a command, with the wheels of a built site.
// The arguments are a script, or -m and a module, and then its own. PYTHONPATH works as usual.

import { readFileSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { pathToFileURL } from "node:url";

const [site, ...argv] = process.argv.slice(2);
const { loadPyodide } = await import(pathToFileURL(path.resolve(site, "pyodide/pyodide.mjs")));
const pyodide = await loadPyodide({ env: { ...process.env, PYTHONPATH: "", PYTHONHOME: "/" } });
const wheels = JSON.parse(readFileSync(path.join(site, "wheels.json")));
await pyodide.loadPackage(
  wheels.map((wheel) => path.resolve(site, wheel)),
  { messageCallback() {} },
);

// Files have the same paths inside as outside.
const folders = (process.env.PYTHONPATH ?? "").split(":").filter(Boolean);
const reached = [process.cwd(), tmpdir(), ...folders];
for (const root of new Set(reached.map((folder) => "/" + path.resolve(folder).split("/")[1]))) {
  pyodide.FS.mkdirTree(root);
  pyodide.FS.mount(pyodide.FS.filesystems.NODEFS, { root }, root);
}
pyodide.FS.chdir(process.cwd());

const run = pyodide.runPython(`
import os, runpy, sys, traceback

def run(argv, folders):
    sys.path += folders
    try:
        if argv[0] == "-m":
            sys.argv = list(argv)[1:]
            runpy.run_module(argv[1], run_name="__main__", alter_sys=True)
        else:
            sys.argv, sys.path[0] = list(argv), os.path.dirname(os.path.abspath(argv[0]))
            runpy.run_path(argv[0], run_name="__main__")
    except SystemExit as end:
        if isinstance(end.code, str):
            print(end.code, file=sys.stderr)
        return int(bool(end.code))
    except BaseException:
        traceback.print_exc()
        return 1
    finally:
        sys.stdout.flush()
    return 0

run
`);
process.exit(run(argv, folders));
