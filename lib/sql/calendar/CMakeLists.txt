ep_module(USES core/time WITH date::date-tz)
