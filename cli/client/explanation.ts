import type { ExplainedSite, Explanation, Trace } from '../../core/model/explanation.ts';
import { count, joined, located } from '../../core/model/phrases.ts';
import { outcomeWords, stepWords, trendWords } from '../../core/report/trace.ts';
import { plain, styled } from './terminal.ts';

const NAME_COLUMNS = 20;

/** Paragraphs. */
export function explanationOf({ sites, omittedSites }: Explanation): string[] {
  if (sites.length === 0) return ['No site has gained enough to be measured, so no rule was tried.'];
  return [...sites.map(siteOf), ...(omittedSites > 0 ? [`Not shown: ${count(omittedSites, 'more site')}.`] : [])];
}

/** The whole trace of the first process, and the outcome in the others. */
function siteOf({ callSite, sampleType, processes, omittedProcesses }: ExplainedSite): string {
  const [first, ...others] = processes;
  const outcomeOf = (trace: Trace): string =>
    plain(`  On ${joined([trace.instance, trace.version && `(${trace.version})`])}: ${outcomeWords(trace)}`);
  const steps = first.steps.map((step) => {
    const { measured, decides } = stepWords(step, sampleType);
    const line = `  ${step.decided ? '→' : ' '} ${step.name.padEnd(NAME_COLUMNS)}${step.measures}: ${joined([measured, decides && `(${decides})`])}`;
    if (step.decided) return styled('bold', line);
    return step.value === undefined ? styled('dim', line) : line;
  });
  return [
    styled('bold', `TRACE  ${located(callSite)}, ${sampleType}`),
    outcomeOf(first),
    ...trendWords(first, sampleType).map(([name, text]) => `    ${name.padEnd(NAME_COLUMNS)}${text}`),
    '  Rules, in their order:',
    ...steps,
    ...others.map(outcomeOf),
    ...(omittedProcesses > 0 ? [`  And ${count(omittedProcesses, 'more process', 'more processes')}.`] : []),
  ].join('\n');
}
