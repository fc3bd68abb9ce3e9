// A bounded cache, which is full early and then turns over.
const prices = new Map<number, number[]>();

export function cachePrice(id: number): void {
  prices.set(id, new Array(4096).fill(id));
  prices.delete(id - 200);
}
