const NUMBERS = new Intl.NumberFormat("en-US");

export function count(n: number): string {
  return NUMBERS.format(n);
}

export function plural(n: number, noun: string, many = `${noun}s`): string {
  return `${count(n)} ${n === 1 ? noun : many}`;
}
