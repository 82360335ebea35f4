import { delimiter } from "../../../platform/paths.ts";
import { quoteWord } from "../../../util/text.ts";
import sitecustomize from "./scripts/sitecustomize.py" with { type: "text" };
import trace from "./scripts/trace.py" with { type: "text" };
import { joinSet, type Tracer } from "./tracer.ts";

/** A command that sets PYTHONPATH itself drops ours, so this stands in for its program and adds ours again. */
const LAUNCHER = `#!/bin/sh
PYTHONPATH="\${0%/*}:$PYTHONPATH" PATH="\${PATH#*:}" exec env "\${0##*/}" "$@"
`;

export const python: Tracer = {
  recognises: (_command, output) => /\.py(?:", line |:)/.test(output),

  setUp({ command, folder, env }) {
    const files = { "kolk_trace.py": trace, "sitecustomize.py": sitecustomize };
    const variables = {
      PYTHONPATH: joinSet(delimiter, folder, env.PYTHONPATH),
      PYTHONDONTWRITEBYTECODE: "1",
      PYTEST_PLUGINS: joinSet(",", env.PYTEST_PLUGINS, "kolk_trace"),
    };
    const program = /\bPYTHONPATH=\S+ +(?:\w+=\S* +)*([^\s;&|]+)/.exec(command)?.[1];
    if (!program) return { files, variables };
    if (/^[\w.-]+$/.test(program)) {
      const PATH = joinSet(delimiter, folder, env.PATH);
      return { files: { ...files, [program]: LAUNCHER }, variables: { ...variables, PATH } };
    }
    // A program that is named by its path cannot be stood in for, but pytest has a search path of its own.
    const PYTEST_ADDOPTS = joinSet(" ", env.PYTEST_ADDOPTS, "-o", quoteWord(`pythonpath=${quoteWord(folder)}`));
    return { files, variables: { ...variables, PYTEST_ADDOPTS } };
  },
};
