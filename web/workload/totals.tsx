import { useMemo } from 'preact/hooks';
import { mostOf } from '../../core/statistics.ts';
import { rfc3339 } from '../../core/time.ts';
import { typeName } from '../format.ts';
import { useApi } from '../hooks.ts';
import { Tabs } from '../parts/controls.tsx';
import { marksOf } from '../parts/kills.tsx';
import { Loaded } from '../parts/states.tsx';
import { type ChartSpec, paletteColour, TimeChart } from '../parts/time-chart.tsx';
import type { Kill, SeriesReply, Workload } from '../replies.ts';
import { change } from '../route.ts';
import { nameOf, rangeIn, type Selection } from './selection.ts';

/** More lines than this cannot be told apart. */
const MOST_LINES = 40;

interface Props {
  workload: Workload;
  selection: Selection;
  groupBy: string | null;
  kills?: Kill[];
}

/** In a comparison the chart shows both sides. */
export function Totals({ workload, selection: { selector, base }, groupBy: chosen, kills = [] }: Props) {
  const compared = base?.baseLabel.map(nameOf) ?? [];
  const isCrowd = workload.instances.length > MOST_LINES && !selector.instance;
  const groupBy = chosen ?? compared[0] ?? (isCrowd ? 'workload' : 'instance');
  const ranges = base?.baseFrom && [
    rangeIn(workload, base.baseFrom, base.baseTo ?? selector.to),
    rangeIn(workload, selector.from, selector.to),
  ];
  const asked = useApi<SeriesReply>('v1/series', {
    ...selector,
    ...(ranges &&
      base && {
        from: ranges[0].fromMs < ranges[1].fromMs ? base.baseFrom : selector.from,
        to: ranges[0].toMs > ranges[1].toMs ? base.baseTo : selector.to,
      }),
    instance: base?.baseInstance ? undefined : selector.instance,
    label: selector.label.filter((pair) => !compared.includes(nameOf(pair))),
    groupBy,
    perSecond: true,
  });
  const spec = useMemo((): ChartSpec | undefined => {
    if (!asked.data) return undefined;
    const { series, unit } = asked.data;
    const peaks = new Map(series.map((one) => [one, mostOf(one.points, ([, value]) => value)]));
    const highest = series.toSorted((a, b) => (peaks.get(b) as number) - (peaks.get(a) as number)).slice(0, MOST_LINES);
    return {
      unit,
      lines: (series.length > MOST_LINES ? highest : series).map(({ name, points }, index) => ({
        name: name || '(none)',
        colour: paletteColour(index + 1),
        points,
      })),
      restarts: marksOf(kills),
      bands: ranges
        ? [
            { ...ranges[0], text: 'Base', colour: '--quiet' },
            { ...ranges[1], text: 'Selected', colour: '--accent' },
          ]
        : [],
    };
  }, [asked.data, kills.map(({ time }) => time).join(), base?.baseFrom, base?.baseTo, selector.from, selector.to]);

  const title = typeName(selector.sampleType);
  return (
    <section class="card rows">
      <div class="toolbar spread">
        <h2>{title} over time</h2>
        <Tabs
          label="One line for each"
          value={groupBy}
          options={[
            ['instance', 'By instance'],
            ['version', 'By version'],
            ['workload', 'Total'],
          ]}
          onChange={(value) => change({ groupBy: value })}
        />
      </div>
      <Loaded asked={asked} what="the chart">
        {({ series, unit }) =>
          spec && series.length > 0 ? (
            <>
              <TimeChart
                spec={spec}
                label={`${title} over time`}
                onSelect={(fromMs, toMs) => change({ from: rfc3339(fromMs), to: rfc3339(toMs) })}
              />
              <p class="quiet small">
                {series.length > MOST_LINES && `The ${MOST_LINES} highest of ${series.length} lines. `}
                <span class="extra">Drag across the chart to choose a range.</span>
              </p>
            </>
          ) : (
            <p class="quiet">
              Nothing to draw in this range.{' '}
              {unit.endsWith('/second') && 'A counter needs two profiles to show a rate.'}
            </p>
          )
        }
      </Loaded>
    </section>
  );
}
