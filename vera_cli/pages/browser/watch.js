// Runs in each page before its own scripts, and tells vera how far the page has got and what it shows.
(() => {
  const SOON_MS = 2000;
  const XHTML = "http://www.w3.org/1999/xhtml";
  const NEVER_SHOWN = /^(html|head|body|title|script|style|template|noscript|option|optgroup|datalist|rp)$/;
  // A click would show these, and a plain fetch reads them too.
  const OPENS_LATER = /(^|[^a-z])(tabs?|tabbed|panes?|slide|more|answer|spoiler|expand)/i;
  const { setTimeout, setInterval, clearTimeout, getComputedStyle, Map, WeakMap } = window;
  const { attachShadow } = Element.prototype;
  const timers = new Map(); // the delay of each that is still to fire
  const shadowRoots = new WeakMap(); // closed ones too

  // The browser has no network for these, and they should not even try.
  delete window.RTCPeerConnection;
  delete window.webkitRTCPeerConnection;
  delete window.WebTransport;

  window.setTimeout = function (handler, delay, ...rest) {
    if (typeof handler !== "function") return setTimeout(handler, delay);
    const id = setTimeout(() => (timers.delete(id), handler.apply(window, rest)), delay);
    timers.set(id, Number(delay) || 0);
    return id;
  };
  window.setInterval = function (handler, delay, ...rest) {
    const id = setInterval(handler, delay, ...rest);
    timers.set(id, Number(delay) || 0);
    return id;
  };
  window.clearTimeout = window.clearInterval = function (id) {
    timers.delete(Number(id));
    clearTimeout(id);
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

  function state() {
    let hash = 0;
    let soonest = Infinity;
    walk((node) => {
      if (node.nodeType !== Node.TEXT_NODE || NEVER_SHOWN.test(node.parentNode.localName) && node.parentNode !== document.body) return;
      const text = node.data.replace(/\d+/g, ""); // or a clock would never settle
      for (let at = 0; at < text.length; at++) hash = (hash * 31 + text.charCodeAt(at)) | 0;
    });
    timers.forEach((delay) => (soonest = Math.min(soonest, delay)));
    return [hash, document.readyState !== "complete" || soonest <= SOON_MS, timers.size > 0];
  }

  function isHiddenByStyle(element) {
    if (element.namespaceURI !== XHTML || NEVER_SHOWN.test(element.localName)) return false;
    const isVisible = (one) => getComputedStyle(one).visibility === "visible";
    if (getComputedStyle(element).display !== "none") {
      if (isVisible(element) || (element.parentElement && !isVisible(element.parentElement))) return false;
      if ([...element.querySelectorAll("*")].some(isVisible)) return false;
    }
    return !element.hidden && !OPENS_LATER.test(element.getAttribute("class") + " " + element.getAttribute("id"));
  }

  // The page as HTML that says by itself what is hidden, or null if that is too long.
  function snapshot(longest) {
    const hidden = [];
    for (const spent of document.querySelectorAll("noscript, meta[http-equiv=refresh i]")) spent.remove();
    const roots = walk((node) => node.nodeType === Node.ELEMENT_NODE && isHiddenByStyle(node) && hidden.push(node));
    for (const element of hidden) element.hidden = true;
    const root = document.documentElement || document.createElement("html");
    const inner = root.getHTML ? root.getHTML({ shadowRoots: roots }) : root.innerHTML;
    for (const element of hidden) element.hidden = false;
    const html = "<!doctype html>" + root.cloneNode().outerHTML.replace(/<\/html>$/, "") + inner;
    return [location.href, html.length > longest ? null : html];
  }

  Object.defineProperty(window, "__vera", { value: Object.freeze({ state, snapshot }) });
})();
