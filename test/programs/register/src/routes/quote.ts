// What each quote leaves behind, by the program's first argument.
const trail: unknown[] = [];

function auditQuote(id: number): void {
  const entry = new Array(4096).fill(id);
  trail.push(entry);
  if (process.argv[2] !== 'heap' && trail.length > 20) trail.shift();
}

const invoices: Buffer[] = [];

const keepInvoice = (id: number): void => {
  invoices.push(Buffer.alloc(96 * 1024, id));
  if (process.argv[2] !== 'buffers' && invoices.length > 20) invoices.shift();
};

function watchPrice(): void {
  const timer = setInterval(() => {}, 3_600_000);
  if (process.argv[2] !== 'timers') setTimeout(clearInterval, 50, timer);
}

// Called through a list, as a router would, so that neither the bundler nor V8 merges them.
export const quoteSteps = [auditQuote, keepInvoice, watchPrice];
