import { Duration, type Stack } from 'aws-cdk-lib';
import { Alarm, type AlarmProps, TreatMissingData } from 'aws-cdk-lib/aws-cloudwatch';
import { SnsAction } from 'aws-cdk-lib/aws-cloudwatch-actions';
import { PolicyStatement, ServicePrincipal } from 'aws-cdk-lib/aws-iam';
import type { Function as Lambda } from 'aws-cdk-lib/aws-lambda';
import { FilterPattern, MetricFilter } from 'aws-cdk-lib/aws-logs';
import { Topic } from 'aws-cdk-lib/aws-sns';
import { EmailSubscription } from 'aws-cdk-lib/aws-sns-subscriptions';

const period = Duration.minutes(5);
const LAG_SECONDS = 600;

/** Returns the topic that they go to. */
export function addAlarms(
  stack: Stack,
  { api, worker, alarmEmail }: { api: Lambda; worker: Lambda; alarmEmail?: string },
): Topic {
  const topic = new Topic(stack, 'Alarms', { enforceSSL: true });
  // Enforcing TLS replaces the default policy, which is what would have let CloudWatch publish.
  topic.addToResourcePolicy(
    new PolicyStatement({
      principals: [new ServicePrincipal('cloudwatch.amazonaws.com')],
      actions: ['sns:Publish'],
      resources: [topic.topicArn],
      conditions: { StringEquals: { 'aws:SourceAccount': stack.account } },
    }),
  );
  if (alarmEmail) topic.addSubscription(new EmailSubscription(alarmEmail));
  const alarm = (id: string, props: Pick<AlarmProps, 'alarmDescription' | 'metric'> & Partial<AlarmProps>): void =>
    new Alarm(stack, id, {
      threshold: 1,
      evaluationPeriods: 2,
      treatMissingData: TreatMissingData.NOT_BREACHING,
      ...props,
    }).addAlarmAction(new SnsAction(topic));

  alarm('ApiFailures', {
    alarmDescription: 'The API has answered with 5xx for ten minutes. Its log has the cause.',
    metric: api.metric('Url5xxCount', { period, statistic: 'Sum' }),
  });
  // Lambda refuses these with 429, so they count as neither errors nor 5xx.
  alarm('ApiThrottles', {
    alarmDescription:
      "Lambda has refused requests, and most SDKs drop those uploads. Raise the account's concurrency quota.",
    metric: api.metricThrottles({ period }),
    evaluationPeriods: 1,
  });
  alarm('WorkerThrottles', {
    alarmDescription:
      'Lambda has put off runs of the worker for half an hour. Runs take over a minute, or the account has no concurrency left.',
    metric: worker.metricThrottles({ period }),
    // One long run throttles the next, which does no harm.
    evaluationPeriods: 6,
  });
  alarm('WorkerFailures', {
    alarmDescription: 'Jobs have failed for ten minutes. The log of the worker has the cause.',
    metric: worker.metricErrors({ period }),
  });
  const lag = new MetricFilter(stack, 'Lag', {
    logGroup: worker.logGroup,
    filterPattern: FilterPattern.exists('$.lagSeconds'),
    metricNamespace: stack.stackName,
    metricName: 'LagSeconds',
    metricValue: '$.lagSeconds',
  });
  alarm('Lagging', {
    alarmDescription: 'Uploads have waited ten minutes to be stored, or the worker is not running.',
    metric: lag.metric({ period, statistic: 'Maximum' }),
    threshold: LAG_SECONDS,
    treatMissingData: TreatMissingData.BREACHING,
  });
  return topic;
}
