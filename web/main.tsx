import './styles/page.css';
import { render } from 'preact';
import { followService } from './api.ts';
import { App } from './app.tsx';
import { keepScroll } from './scroll.ts';
import { applyTheme } from './theme.ts';

applyTheme();
keepScroll();
followService();
render(<App />, document.body);
