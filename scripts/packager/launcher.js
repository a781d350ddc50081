// Starts toolfit or packctl, from the package of this system's binaries.
// @ts-check
"use strict";

const { spawn } = require("node:child_process");
const { constants } = require("node:os");

const { name, version } = require("../package.json");

/**
 * @param {string} message
 * @returns {never}
 */
function fail(message) {
  console.error(`${name}: ${message}`);
  process.exit(1);
}

/**
 * @param {string} program
 * @returns {string} its path
 */
function locate(program) {
  const binaries = `${name}-${process.platform}-${process.arch}`;
  const remedy = `install the file ${binaries}-${version}.tgz together with ${name}-${version}.tgz`;

  /** @type {string} */
  let installed;
  try {
    installed = require(`${binaries}/package.json`).version;
  } catch {
    fail(`the binaries for this system are missing; ${remedy}`);
  }
  if (installed !== version) {
    fail(`the binaries are those of ${installed}; ${remedy}`);
  }
  return require.resolve(`${binaries}/bin/${program}${process.platform === "win32" ? ".exe" : ""}`);
}

/**
 * Runs a program with our arguments, input and output, and ends as it does.
 * @param {string} program
 * @returns {void}
 */
function launch(program) {
  const child = spawn(locate(program), process.argv.slice(2), { stdio: "inherit" });
  child.on("error", (error) => fail(error.message));

  // On Windows the child has the console's Ctrl-C already, and any signal from us would kill it.
  for (const signal of /** @type {const} */ (["SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT"])) {
    process.on(signal, () => process.platform !== "win32" && child.kill(signal));
  }

  child.on("exit", (code, signal) => {
    if (signal) {
      process.removeAllListeners(signal);
      process.kill(process.pid, signal);
    }
    process.exit(signal ? 128 + constants.signals[signal] : code);
  });
}

module.exports = launch;
