import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { folderOf, rowsOf } from '../support/files.ts';
import { run } from '../support/processes.ts';
import { JAVAC } from './jvm.ts';

const PROGRAM = `package com.example.billing.pipeline;
import java.util.*;
public class Orders {
  static class ValidatingPipelineStage { ValidatingPipelineStage nextStage; List<byte[]> kept = new ArrayList<>(); }
  static ValidatingPipelineStage first = new ValidatingPipelineStage();
  static ValidatingPipelineStage last() {
    var stage = first;
    while (stage.nextStage != null) stage = stage.nextStage;
    return stage;
  }
  public static void main(String[] arguments) {
    for (int i = 0; i < 150; i++) last().nextStage = new ValidatingPipelineStage();
    for (int i = 0; i < 2000; i++) {
      last().kept.add(new byte[20000]);
    }
    // The JVM writes only samples that are older than a collection in which one died.
    last().kept.subList(1500, 2000).clear();
    System.gc();
  }
}`;

test.skipIf(!JAVAC)('a recording is not called damaged when its objects share a long chain of references', async () => {
  const cwd = folderOf({ 'Orders.java': PROGRAM });
  await run(JAVAC, ['-d', '.', 'Orders.java'], { cwd });
  const recording = '-XX:StartFlightRecording=settings=profile,path-to-gc-roots=true,filename=orders.jfr';
  const flags = ['-Xmx200m', '-XX:TLABSize=32k', '-XX:-ResizeTLAB', recording];
  await run('java', [...flags, 'com.example.billing.pipeline.Orders'], { cwd });
  const chains = Object.keys(rowsOf(readFileSync(join(cwd, 'orders.jfr'))).held_space);
  expect(chains).toContainEqual(expect.stringMatching(/Orders\.first.*Stage\.nextStage.*Stage\.kept/));
});
