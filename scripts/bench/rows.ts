export const figure = (value: number, unit: string) =>
  `${value.toLocaleString('en', { maximumFractionDigits: 1 })} ${value === 1 ? unit.replace(/(?<=\w)s$/, '') : unit}`.replace(
    ' %',
    '%',
  );
export const row = (what, value, unit, target, met) => ({ what, measured: figure(value, unit), target, met });
export const atMost = (what, value, unit, most) =>
  row(what, value, unit, `at most ${figure(most, unit)}`, value <= most);
export const percentile = (values, share) => values.toSorted((a, b) => a - b)[Math.ceil(share * values.length) - 1];
