import { rmSync } from 'node:fs';
import { App, Validations } from 'aws-cdk-lib';
import { AwsSolutionsChecks } from 'cdk-nag';
import { buildBundles } from './bundles.ts';
import { TidemarkStack } from './stack.ts';

const app = new App();
const folder = `${app.outdir}/bundles`;
rmSync(folder, { recursive: true, force: true });
new TidemarkStack(app, app.node.tryGetContext('name') ?? 'Tidemark', {
  bundles: buildBundles(folder),
  alarmEmail: app.node.tryGetContext('alarmEmail'),
  reservesWorker: String(app.node.tryGetContext('reserveWorker')) !== 'false',
});
Validations.of(app).addPlugins(new AwsSolutionsChecks(app));
app.synth();
