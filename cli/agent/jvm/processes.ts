// Finds a JVM among the processes of this machine or pod, through Linux's /proc.
import { readdir, readFile } from 'node:fs/promises';

export interface JvmProcess {
  pid: number;
  /** Its pid as it sees it, which differs in a container. */
  ownPid: string;
  /** Differs for each process that the machine has run. */
  session: string;
  /** Until a JVM has set its handler, the signal that asks it to listen would end it. */
  catchesQuit: boolean;
}

const QUIT_BIT = 4n;
/** The place of the start time among the fields of /proc/PID/stat that follow the name. */
const START_FIELD = 19;

/** Empty for a process that has gone, or that belongs to another user. */
const read = (pid: string, file: string): Promise<string> => readFile(`/proc/${pid}/${file}`, 'utf8').catch(() => '');

async function jvmAt(pid: string): Promise<JvmProcess | undefined> {
  if (!(await read(pid, 'maps')).includes('/libjvm.so')) return undefined;
  const [status, stat] = await Promise.all([read(pid, 'status'), read(pid, 'stat')]);
  // A thread has a folder too, under its own id.
  if (/^Tgid:\s(\d+)/m.exec(status)?.[1] !== pid) return undefined;
  return {
    pid: Number(pid),
    ownPid: /^NSpid:(.*)/m.exec(status)?.[1].split('\t').at(-1) ?? pid,
    session: `${pid}-${stat.slice(stat.lastIndexOf(')') + 2).split(' ')[START_FIELD]}`,
    catchesQuit: (BigInt(`0x${/^SigCgt:\s(\w+)/m.exec(status)?.[1] ?? 0}`) & QUIT_BIT) > 0,
  };
}

/** `selector` is a pid, or a part of the command line. */
export async function findJvm(selector: string): Promise<JvmProcess> {
  if (process.platform !== 'linux') throw new Error('The agent reaches JVMs on Linux only. Upload JFR dumps instead');
  const isPid = /^\d+$/.test(selector);
  const found: JvmProcess[] = [];
  for (const pid of isPid ? [selector] : (await readdir('/proc')).filter((name) => /^\d+$/.test(name))) {
    const jvm = (isPid || (await read(pid, 'cmdline')).replaceAll('\0', ' ').includes(selector)) && (await jvmAt(pid));
    if (jvm) found.push(jvm);
  }
  if (found.length === 1) return found[0];
  if (found.length > 1) {
    throw new Error(
      `Several JVMs match: ${found.map(({ pid }) => pid).join(', ')}. Give a pid, or more of the command`,
    );
  }
  throw new Error("No JVM matches. Run the agent as the JVM's user and, in a pod, set shareProcessNamespace: true");
}
