// Times, inside the page, from the last release of the mouse to the first paint that meets a test.
addEventListener("pointerup", () => (window.released = performance.now()), true);

window.main = () => document.querySelector(".st-key-stage .np-player")?.dataset ?? {};

window.timeUntil = (test) => {
  window.released = null;
  window.timing = new Promise((resolve) => {
    const look = () => {
      if (window.released && test()) setTimeout(() => resolve(performance.now() - window.released));
      else requestAnimationFrame(look);
    };
    look();
  });
};

// Watches one run being played, at every paint.
window.watchAnimation = () => {
  const before = main().scene;
  const times = new Map();
  let blank = 0;
  window.timing = new Promise((resolve) => {
    const look = (now) => {
      const { scene, frame, frames, busy } = main();
      const backdrop = document.querySelector(".st-key-stage .imagelayer image");
      blank += !backdrop?.href.baseVal || !backdrop.getBoundingClientRect().width;
      if (scene !== before && !times.has(frame)) times.set(frame, now);
      if (scene === before || busy === "true" || frame < frames - 1) return requestAnimationFrame(look);
      const moments = [...times.values()];
      resolve({ blank, rate: (1000 * (moments.length - 1)) / (moments.at(-1) - moments[0]) });
    };
    requestAnimationFrame(look);
  });
};
