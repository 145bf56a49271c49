import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import fc from "fast-check";
import { fromBufferPromise } from "yauzl";
import { buffer } from "node:stream/consumers";
import { describe, expect, test } from "vitest";
import { zipDirectory } from "../../constructs";
import { FILE_LIMIT } from "../../src/archive/directory";
import { zipSizeBound, zipSmall } from "../../src/archive/zip";
import { folder, type Tree } from "../support/files";

/** Reads with yauzl, which shares no code with the writer. */
async function unzip(bytes: Buffer): Promise<Record<string, { content: Buffer; mode: number }>> {
  const zip = await fromBufferPromise(bytes);
  const files: [string, { content: Buffer; mode: number }][] = [];
  for await (const entry of zip.eachEntry()) {
    const content = await buffer(await zip.openReadStreamPromise(entry));
    files.push([entry.fileName, { content, mode: entry.externalFileAttributes >>> 16 }]);
  }
  return Object.fromEntries(files);
}

const segment = fc.string({ unit: fc.constantFrom(..."abXY09 _-.#!*[$%{é漢🙂"), minLength: 1, maxLength: 8 });
const trees = fc.uniqueArray(
  fc.record({
    // The prefixes keep a file from having a folder's name, or one on the default list.
    path: fc
      .tuple(fc.array(segment, { maxLength: 3 }), segment)
      .map(([folders, name]) => [...folders.map((item) => `d${item}`), `f${name}`].join("/")),
    content: fc.uint8Array({ maxLength: 5000, size: "max" }),
    mode: fc.constantFrom(0o600, 0o644, 0o664, 0o700, 0o777),
  }),
  { minLength: 1, maxLength: 12, selector: (file) => file.path },
);

function write(files: readonly { path: string; content: Uint8Array; mode: number }[]): string {
  const directory = folder(Object.fromEntries(files.map((file) => [file.path, file.content])));
  for (const file of files) fs.chmodSync(path.join(directory, file.path), file.mode);
  return directory;
}

describe("for any tree", () => {
  test("an independent reader gets back the same files, with modes 644 or 755", async () => {
    const property = fc.asyncProperty(trees, async (files) => {
      const expected = files.map(({ path, content, mode }) => [
        path,
        { content: Buffer.from(content), mode: mode & 0o100 ? 0o100755 : 0o100644 },
      ]);
      const given = files.map(({ path, content, mode }) => ({
        path,
        content,
        size: content.length,
        executable: Boolean(mode & 0o100),
      }));
      const small = zipSmall(given);
      expect(small.length).toBeLessThan(zipSizeBound(given));
      for (const bytes of [zipDirectory(write(files)).bytes, small])
        expect(await unzip(bytes)).toEqual(Object.fromEntries(expected));
    });
    await fc.assert(property, { seed: 1, numRuns: 60 });
  });

  test("the bytes do not depend on order, times or place, and the hash follows any change", () => {
    const property = fc.property(trees, (files) => {
      const original = zipDirectory(write(files));
      const copy = write(files.toReversed());
      fs.utimesSync(path.join(copy, files[0].path), 1e9, 1e9);
      expect(zipDirectory(copy).base64).toBe(original.base64);

      const [file, ...rest] = files;
      const changes = [
        { path: `${file.path}+` },
        { mode: file.mode ^ 0o100 },
        { content: Uint8Array.of(...file.content, 0) },
      ];
      for (const change of changes)
        expect(zipDirectory(write([{ ...file, ...change }, ...rest])).contentHash).not.toBe(original.contentHash);
    });
    fc.assert(property, { seed: 2, numRuns: 30 });
  });
});

test("the bytes are the same in another time zone, and for a file large enough to be streamed", () => {
  const directory = folder({ "main.py": "x", large: Buffer.alloc(3_000_000, "abc") });
  const script = 'process.stdout.write(require("cdktf-fission").zipDirectory(process.argv[1]).base64)';
  const elsewhere = execFileSync("node", ["-e", script, directory], {
    env: { ...process.env, TZ: "Pacific/Honolulu" },
    encoding: "utf8",
  });
  expect(elsewhere).toBe(zipDirectory(directory).base64);
});

test("the content hash of a known tree stays what users' Package names hold", () => {
  expect(zipDirectory(folder({ "main.py": "print(1)\n", "lib/a.txt": "a" })).contentHash).toMatchInlineSnapshot(
    `"40281554ca23f124123db34e79ccfb70e65cbd1eddec57e500b2adfd0aacca0f"`,
  );
});

describe("what is left out", () => {
  const listed = (tree: Tree, exclude?: string[]) => zipDirectory(folder(tree), { exclude }).files;
  const empty = (...names: string[]): Tree => Object.fromEntries(names.map((name) => [name, ""]));

  test("version control, caches, state and .env files, at any depth", () => {
    const junk = empty(
      ".git/HEAD",
      "a/__pycache__/m.pyc",
      "cdktf.out/x",
      "terraform.app.tfstate",
      "x.tfstate.backup",
      ".env",
      "a/.env.local",
    );
    expect(listed({ ...junk, ...empty("main.py", ".envrc.py") })).toEqual([".envrc.py", "main.py"]);
  });

  test("gitignore rules apply in order: defaults, .fissionignore, exclude", () => {
    const tree = {
      ".fissionignore": "# notes\n*.log\n/tests/\n!.env.example\n",
      ...empty("a.log", "A.LOG", "keep.log", "tests/t", "lib/tests/t", ".env.example", "b.md"),
    };
    expect(listed(tree, ["!keep.log", "*.md"])).toEqual([".env.example", "A.LOG", "keep.log", "lib/tests/t"]);
  });

  test.each([
    ["CRLF", "secret.txt\r\ncafé/\r\n"],
    ["CR alone", "secret.txt\rcafé/\r"],
    ["a BOM", "\uFEFFsecret.txt\ncafé/"],
    ["decomposed accents", "secret.txt\ncafe\u0301/"],
    ["trailing spaces", "secret.txt  \ncafé/ "],
  ])("a .fissionignore with %s reads as a clean one", (_form, rules) => {
    expect(listed({ ".fissionignore": rules, ...empty("main.py", "secret.txt", "café/a") })).toEqual(["main.py"]);
  });

  test("a .fissionignore in UTF-16 is refused rather than misread", () => {
    expect(() => listed({ ".fissionignore": Buffer.from("\uFEFFsecret.txt", "utf16le"), "secret.txt": "" })).toThrow(
      /\.fissionignore is not UTF-8/,
    );
  });
});

test("executable marks files whatever their mode on disk", async () => {
  const files = await unzip(zipDirectory(folder({ "bin/run": "", "main.py": "" }), { executable: ["bin/"] }).bytes);
  expect([files["bin/run"].mode, files["main.py"].mode]).toEqual([0o100755, 0o100644]);
});

describe("symbolic links", () => {
  function linked(links: Record<string, string>): string {
    const directory = folder({ "main.py": "main", "lib/a.py": "a" });
    for (const [name, target] of Object.entries(links)) fs.symlinkSync(target, path.join(directory, name));
    return directory;
  }

  test("become the files that they point to", async () => {
    const files = await unzip(zipDirectory(linked({ "alias.py": "main.py", vendor: "lib" })).bytes);
    expect(Object.keys(files)).toEqual(["alias.py", "lib/a.py", "main.py", "vendor/a.py"]);
    expect(files["alias.py"]).toEqual({ content: Buffer.from("main"), mode: 0o100644 });
  });

  test.each([
    [{ "lib/gone": "missing.py" }, /link lib\/gone dangles/],
    [{ a: "b", b: "a" }, /link [ab] is part of a cycle/],
    [{ "lib/up": ".." }, /link lib\/up makes a cycle/],
    [{ outside: ".." }, /link outside leaves the directory/],
  ])("%j is refused by name, unless it is excluded", (links, message) => {
    const directory = linked(links);
    expect(() => zipDirectory(directory)).toThrow(message);
    expect(zipDirectory(directory, { exclude: Object.keys(links) }).files).toEqual(["lib/a.py", "main.py"]);
  });
});

describe("is refused", () => {
  test("past 1 GiB, without being read", () => {
    const directory = folder({ "main.py": "x", "model.bin": "" });
    // Sparse, and too large for a Buffer: reading it would fail in another way.
    fs.truncateSync(path.join(directory, "model.bin"), 2 ** 36);
    expect(() => zipDirectory(directory)).toThrow(/more than 1 GiB, with model\.bin/);
  });

  test("past the limit of files, which links can reach from very few", () => {
    const directory = folder({ "0/file": "" });
    for (let level = 1; level < 30; level++) {
      fs.mkdirSync(path.join(directory, String(level)));
      for (const name of ["a", "b"]) fs.symlinkSync(`../${level - 1}`, path.join(directory, String(level), name));
    }
    expect(() => zipDirectory(directory)).toThrow(`more than ${FILE_LIMIT} files`);
  });

  test.each([
    ["a name that the zip would change", () => zipDirectory(folder({ "a\\b": "" })), /"a\\b" reads as a Windows path/],
    [
      "an unknown option",
      () => zipDirectory(folder({ a: "" }), { excludes: [] } as any),
      /no prop "excludes". Did you mean exclude\?/,
    ],
  ])("for %s", (_what, zip, message) => expect(zip).toThrow(message));
});
