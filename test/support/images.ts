// Runs a Dockerfile's steps with no container engine: each stage is a folder, and this machine is the base image.
import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync } from 'node:fs';
import { basename, join, posix } from 'node:path';
import { expect } from 'vitest';
import { run, scratchFolder } from './processes.ts';

function instructionsOf(context) {
  const lines = readFileSync(join(context, 'Dockerfile'), 'utf8').replaceAll('\\\n', '').split('\n');
  return lines.filter((line) => /^[^#]/.test(line)).map((line) => /^(\w+) (.*)$/.exec(line).slice(1));
}

/** The last stage's ENV, USER, ENTRYPOINT and CMD. */
export function imageConfig(context) {
  const instructions = instructionsOf(context);
  const stage = instructions.slice(instructions.findLastIndex(([name]) => name === 'FROM'));
  const { ENV, USER, ENTRYPOINT, CMD } = Object.fromEntries(stage);
  const env = Object.fromEntries(ENV?.split(' ').map((pair) => pair.split('=')) ?? []);
  return { env, user: USER, entrypoint: JSON.parse(ENTRYPOINT), command: JSON.parse(CMD) };
}

/** Reads only the form of .dockerignore that is `*` and then exceptions. */
function namesIn(context) {
  const path = join(context, '.dockerignore');
  if (!existsSync(path)) return readdirSync(context);
  const [all, ...exceptions] = readFileSync(path, 'utf8').match(/^[^#\n].*/gm);
  expect(all).toBe('*');
  return exceptions.map((line) => /^!([\w.-]+)$/.exec(line)[1]);
}

/** Resolves to the image's configuration and the folder that stands for its root. */
export async function buildImage(context, env = {}) {
  const stages = new Map();
  let root = '';
  let workdir = '/';
  const steps = {
    FROM(text) {
      [root, workdir] = [scratchFolder(), '/'];
      stages.set(text.split(' AS ')[1], root);
    },
    WORKDIR(path) {
      workdir = path;
      mkdirSync(join(root, path), { recursive: true });
    },
    COPY(text) {
      const paths = text.split(' ').filter((word) => !word.startsWith('--'));
      const target = join(root, posix.resolve(workdir, paths.pop()));
      const stage = /--from=(\S+)/.exec(text)?.[1];
      const copy = (from, to) => cpSync(from, to, { recursive: true, verbatimSymlinks: true });
      if (stage) return copy(join(stages.get(stage), paths[0]), target);
      for (const name of paths[0] === '.' ? namesIn(context) : paths) {
        expect(namesIn(context)).toContain(name);
        copy(join(context, name), join(target, basename(name)));
      }
    },
    async RUN(command) {
      // Nothing confines a step, so it must keep to its own folder.
      expect(command).not.toMatch(/\s\//);
      const { code, stdout, stderr } = await run('sh', ['-c', command], { cwd: join(root, workdir), env });
      expect(code, `${command}\n${stdout}\n${stderr}`).toBe(0);
    },
  };
  for (const [name, text] of instructionsOf(context)) {
    if (!['ENV', 'USER', 'EXPOSE', 'ENTRYPOINT', 'CMD'].includes(name)) await steps[name](text);
  }
  return { ...imageConfig(context), root };
}

/** Rewrites a container's command and variables for this machine, and fails if any address is not loopback. */
export function rebound({ command, env }, replacements) {
  const rewrite = (text) => {
    const pairs = Object.entries({ ...replacements, '0.0.0.0': '127.0.0.1' });
    const pattern = new RegExp(pairs.map(([from]) => from.replace(/[.$]/g, '\\$&')).join('|'), 'g');
    const result = String(text)
      .replace(/^::$/, '0.0.0.0')
      .replace(pattern, (from) => new Map(pairs).get(from));
    expect(result).not.toMatch(/(https?|redis):\/\/(?!127\.0\.0\.1:)/);
    return result;
  };
  return {
    command: command.map(rewrite),
    env: Object.fromEntries(Object.entries(env).map(([name, value]) => [name, rewrite(value)])),
  };
}
