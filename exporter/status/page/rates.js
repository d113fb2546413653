// status.json holds totals. These are one device's rates.
const KEPT_READINGS = 4;  // so that a GPU that is read once a second shows no gaps
const IDLE_BELOW = 0.02;
const IDLE_AFTER_SECONDS = 10;  // so that work in bursts does not move a row up and down

const nameOf = gpu => gpu.partition === null ? gpu.gpu : `${gpu.gpu}/${gpu.partition}`;
const eventOf = (gpu, name) => gpu.events.find(event => event.name === name);

class Rates {
  #busyAt = -Infinity;
  #readings = [];
  #readingsByEvent = new Map();  // those in which the event had moved: one that takes turns stands still in between

  add(gpu, now) {
    if (gpu.busy.measured_seconds < this.gpu?.busy.measured_seconds) {  // a new daemon
      this.#readings = [];
      this.#readingsByEvent.clear();
    }
    Object.assign(this, {gpu, now});
    const earlier = this.#readings.filter(old => old.gpu.totals_seconds < gpu.totals_seconds);
    this.#readings = [...earlier, {gpu}].slice(-KEPT_READINGS);
    this.#addEvents(gpu);
    if (this.busy() >= IDLE_BELOW) this.#busyAt = now;
  }

  #addEvents(gpu) {
    const withCells = gpu.counting ? gpu.events.filter(event => event.counts?.cells.length) : [];
    this.#readingsByEvent = new Map(withCells.map(event => {
      const earlier = (this.#readingsByEvent.get(event.name) ?? []).filter(({event: old}) =>
        old.seconds < event.seconds && old.counts.cells.length === event.counts.cells.length);
      return [event.name, [...earlier, {gpu, event}].slice(-KEPT_READINGS)];
    }));
  }

  // The share of the time, or null.
  busy() {
    const now = this.gpu.busy, then = this.#readings[0]?.gpu.busy ?? now;
    const measured = now.measured_seconds - then.measured_seconds;
    return measured > 0 ? (now.seconds - then.seconds) / measured : now.last_ratio;
  }

  isIdle() {
    return this.busy() !== null && this.now - this.#busyAt > IDLE_AFTER_SECONDS;
  }

  // Each cell with its rate per counted second, or null.
  cells(name) {
    const readings = this.#readingsByEvent.get(name) ?? [];
    if (readings.length < 2) return null;
    const then = readings[0].event, now = readings.at(-1).event;
    return now.counts.cells.map((cell, i) =>
      ({...cell, rate: (now.counts.values[i] - then.counts.values[i]) / (now.seconds - then.seconds)}));
  }

  // The device's `workloads` or `processes`, each with its parts of the time and of the event, or null.
  users(list, name) {
    const idOf = user => user.id ?? `${user.pid} ${user.start_ticks}`;
    const usageIn = ({gpu}, user) => gpu[list].find(each => idOf(each) === idOf(user))?.usage;
    // One that has just got its name brings its earlier totals along, so it needs two readings. All parts span the
    // same ones, so that they add up.
    const partsOf = (readings, own, whole) => {
      const firstWith = user => readings.slice(0, -1).findIndex(reading => usageIn(reading, user));
      const first = readings[Math.max(0, ...this.gpu[list].map(firstWith))], last = readings.at(-1);
      return user => {
        const [then, now] = [first, last].map(reading => reading && usageIn(reading, user));
        const ratio = then && now ? (own(now) - own(then)) / (whole(last) - whole(first)) : NaN;
        return isFinite(ratio) && ratio >= 0 ? Math.min(1, ratio) : null;
      };
    };
    const ofTime = key => partsOf(this.#readings, usage => usage[key], ({gpu}) => gpu.totals_seconds);
    const ofEvent = key => partsOf(this.#readingsByEvent.get(name) ?? [],
      usage => usage.counts.find(counts => counts.event === name)?.[key] ?? 0, ({event}) => event.counts.total);
    const [active, waiting] = ['active_seconds', 'waiting_seconds'].map(ofTime);
    const [share, uncertain] = ['total', 'uncertain'].map(ofEvent);
    return this.gpu[list]
      .map(user => ({...user, active: active(user), waiting: waiting(user), share: share(user), uncertain: uncertain(user)}))
      .filter(user => user.usage.present || user.share > 0 || user.active > 0);
  }
}
