import type { Random } from '../detection/random.ts';

export const chance = (random: Random, share: number): boolean => random.uniform() < share;

/** An option that is listed twice is twice as likely. */
export const oneOf = <Option>(random: Random, options: readonly Option[]): Option =>
  options[Math.floor(random.uniform(0, options.length))];
