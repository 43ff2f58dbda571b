// Runs in each page before its own scripts, and tells vera how far the page has got and what it shows.
(() => {
  const SOON_MS = 2000;
  const SHORT_MS = 250;
  const XHTML = "http://www.w3.org/1999/xhtml";
  const NEVER_SHOWN = /^(html|head|body|title|script|style|template|noscript|option|optgroup|datalist|rp)$/;
  // A click would show these, and a plain fetch reads them too.
  const OPENS_LATER = /(^|[^a-z])(tabs?|tabbed|panes?|slide|more|answer|spoiler|expand)/i;
  const { setTimeout, setInterval, clearTimeout, getComputedStyle, Map, WeakMap } = window;
  const { requestAnimationFrame, cancelAnimationFrame } = window;
  const { attachShadow } = Element.prototype;
  const timers = new Map(); // the delay of each that is still to fire
  const pauses = new Map(); // the short ones that fire once, as for animations
  let hurriesLeft = 5;
  const shadowRoots = new WeakMap(); // closed ones too

  // The browser has no network for these, and they should not even try.
  delete window.RTCPeerConnection;
  delete window.webkitRTCPeerConnection;
  delete window.WebTransport;

  // Leaving for the web is vera's to decide. Nothing else may be gone to, least of all another program.
  window.navigation?.addEventListener("navigate", (event) => {
    if (window === top && !/^https?:/.test(event.destination.url)) event.preventDefault();
  });

  window.setTimeout = function (handler, delay, ...rest) {
    const act = typeof handler === "function" ? handler : () => setTimeout(handler); // it is code as text
    const run = () => (window.clearTimeout(id), act.apply(window, rest));
    const id = setTimeout(run, delay);
    timers.set(id, Number(delay) || 0);
    if (timers.get(id) <= SHORT_MS) pauses.set(id, { run, due: performance.now() + timers.get(id) });
    return id;
  };
  window.setInterval = function (handler, delay, ...rest) {
    const id = setInterval(handler, delay, ...rest);
    timers.set(id, Number(delay) || 0);
    return id;
  };
  window.clearTimeout = window.clearInterval = function (id) {
    timers.delete(Number(id));
    pauses.delete(Number(id));
    clearTimeout(id);
  };
  window.requestAnimationFrame = function (handler) {
    const id = requestAnimationFrame((time) => (timers.delete(`frame ${id}`), handler(time)));
    timers.set(`frame ${id}`, 0);
    return id;
  };
  window.cancelAnimationFrame = function (id) {
    timers.delete(`frame ${id}`);
    cancelAnimationFrame(id);
  };
  Element.prototype.attachShadow = function (options) {
    const root = attachShadow.call(this, options);
    shadowRoots.set(this, root);
    return root;
  };

  // Shows every element and text to `visit`, and returns the shadow roots that it went through.
  function walk(visit) {
    const roots = [document];
    for (const root of roots) {
      const walker = document.createTreeWalker(root, NodeFilter.SHOW_ELEMENT | NodeFilter.SHOW_TEXT);
      while (walker.nextNode()) {
        const node = walker.currentNode;
        const shadow = node.shadowRoot || shadowRoots.get(node);
        if (shadow) roots.push(shadow);
        visit(node);
      }
    }
    return roots.slice(1);
  }

  function endNextPause() {
    let next = null;
    pauses.forEach((pause) => (next = next && next.due <= pause.due ? next : pause));
    try {
      if (next && hurriesLeft-- > 0) next.run();
    } catch {} // the page's own fault, as it would have been on time
  }

  function isText(node) {
    return node.nodeType === Node.TEXT_NODE && !/^(script|style|title)$/.test(node.parentNode.localName);
  }

  function state(mayHurry) {
    let hash = 0;
    let soonest = Infinity;
    walk((node) => {
      if (!isText(node)) return;
      const text = node.data.replace(/\d+/g, ""); // or a clock would never settle
      for (let at = 0; at < text.length; at++) hash = (hash * 31 + text.charCodeAt(at)) | 0;
    });
    timers.forEach((delay) => (soonest = Math.min(soonest, delay)));
    const isLoaded = document.readyState === "complete";
    const found = [hash, !isLoaded || soonest <= SOON_MS, timers.size > 0];
    if (mayHurry && isLoaded) endNextPause();
    return found;
  }

  function isHiddenByStyle(element) {
    if (element.namespaceURI !== XHTML || NEVER_SHOWN.test(element.localName)) return false;
    const isVisible = (one) => getComputedStyle(one).visibility === "visible";
    if (getComputedStyle(element).display !== "none") {
      if (isVisible(element) || (element.parentElement && !isVisible(element.parentElement))) return false;
      if ([...element.querySelectorAll("*")].some(isVisible)) return false;
    }
    const names = `${element.getAttribute("class")} ${element.getAttribute("id")}`;
    return !element.hidden && !OPENS_LATER.test(names);
  }

  // The page as HTML that says by itself what is hidden, or null if that is too long.
  function snapshot(longest) {
    const hidden = [];
    for (const spent of document.querySelectorAll("noscript, meta[http-equiv=refresh i]")) spent.remove();
    const roots = walk((node) => isHiddenByStyle(node) && hidden.push(node));
    for (const element of hidden) element.hidden = true;
    const root = document.documentElement || document.createElement("html");
    const inner = root.getHTML ? root.getHTML({ shadowRoots: roots }) : root.innerHTML;
    for (const element of hidden) element.hidden = false;
    const html = "<!doctype html>" + root.cloneNode().outerHTML.replace(/<\/html>$/, "") + inner;
    return [location.href, html.length > longest ? null : html];
  }

  Object.defineProperty(window, "__vera", { value: Object.freeze({ state, snapshot }) });
})();
